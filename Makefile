# `make` builds build/pdb. scripts/deps installs what it needs.

# The name that the program, its man page and its completions are installed under.
PROGRAM = pdb
PREFIX ?= /usr/local
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

# pkg-config name:Debian package
LIBRARIES := libelf:libelf-dev libdw:libdw-dev capstone:libcapstone-dev sqlite3:libsqlite3-dev \
	zlib:zlib1g-dev libzstd:libzstd-dev liblzma:liblzma-dev libxxhash:libxxhash-dev \
	ncursesw:libncurses-dev yajl:libyajl-dev libarchive:libarchive-dev
MODULES := $(foreach library,$(LIBRARIES),$(firstword $(subst :, ,$(library))))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MODULES) 2>/dev/null))
PDB_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread \
	-I. -Isrc -I$(BUILD)/embedded $(LIBRARY_FLAGS) $(WARNINGS)
PDB_LIBS := $(shell $(PKG_CONFIG) --libs $(MODULES) 2>/dev/null) -liberty -lm -pthread

object = $(patsubst %.c,$(BUILD)/%.o,$(1))
SOURCES := $(sort $(shell find src formats -name '*.c'))
CLI_SOURCES := $(filter src/cli/%,$(SOURCES))
MANUAL_SOURCES := $(filter src/manual/%,$(SOURCES))
FLEET_SOURCES := $(filter src/fleet/%,$(SOURCES))
LIBRARY_SOURCES := $(filter-out $(CLI_SOURCES) $(MANUAL_SOURCES) $(FLEET_SOURCES),$(SOURCES))
SUPPORT_SOURCES := $(wildcard tests/support/*.c)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
# A C file takes in src/store/views.sql, as bytes and a NUL, with #include "store/views.sql.inc".
ASSETS := $(filter %.sql %.css %.js %.html,$(shell find src -type f))
EMBEDDED := $(patsubst src/%,$(BUILD)/embedded/%.inc,$(ASSETS))
MANUAL := $(addprefix $(BUILD)/manual/$(PROGRAM)/,page.1 completion.bash completion.zsh)

.PHONY: all test-programs libraries embedded print-flags install check-name uninstall dist clean
.DELETE_ON_ERROR:

# Only pdb-fleet needs libcurl, and without that it is left out.
CURL_LIBS := $(shell $(PKG_CONFIG) --libs libcurl 2>/dev/null)
FLEET := $(if $(CURL_LIBS),$(BUILD)/pdb-fleet)

all: $(BUILD)/pdb $(FLEET) $(MANUAL)

$(BUILD)/pdb: $(call object,$(CLI_SOURCES)) $(BUILD)/libpdb.a
$(BUILD)/fill-template: $(call object,$(MANUAL_SOURCES) $(filter-out %/main.c,$(CLI_SOURCES))) \
	$(BUILD)/libpdb.a
$(BUILD)/pdb-fleet: $(call object,$(FLEET_SOURCES) $(filter-out %/main.c,$(CLI_SOURCES))) \
	$(BUILD)/libpdb.a
$(BUILD)/pdb-fleet: PDB_LIBS += $(CURL_LIBS)
$(BUILD)/pdb $(BUILD)/pdb-fleet $(BUILD)/fill-template:
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PDB_LIBS) $(LDLIBS)

$(BUILD)/libpdb.a: $(call object,$(LIBRARY_SOURCES))
$(BUILD)/libsupport.a: $(call object,$(SUPPORT_SOURCES))
$(BUILD)/libpdb.a $(BUILD)/libsupport.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | libraries embedded
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(PDB_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(MANUAL): $(BUILD)/manual/$(PROGRAM)/%: src/manual/% $(BUILD)/fill-template
	@mkdir -p $(@D)
	@$(BUILD)/fill-template $(PROGRAM) < $< > $@

embedded: $(EMBEDDED)

$(BUILD)/embedded/%.inc: src/%
	@mkdir -p $(@D)
	@{ od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } > $@

libraries:
	@command -v $(PKG_CONFIG) >/dev/null || \
		{ echo "pkg-config is missing: install the package pkg-config" >&2; exit 1; }
	@missing=; \
	for library in $(LIBRARIES); do \
		$(PKG_CONFIG) --exists $${library%:*} || missing="$$missing $$library"; \
	done; \
	$(CC) $(CPPFLAGS) -E -include libiberty/demangle.h -x c /dev/null >/dev/null 2>&1 || \
		missing="$$missing libiberty:libiberty-dev"; \
	for library in $$missing; do \
		echo "$${library%:*} is missing: install the package $${library#*:}" >&2; \
	done; \
	[ -z "$$missing" ] || { echo "On Debian or Ubuntu, scripts/deps does that." >&2; exit 1; }

test-programs: $(UNIT_TESTS) $(TEST_TOOLS)

$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libpdb.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PDB_LIBS) $(LDLIBS) -lcmocka

print-flags:
	@:$(info $(PDB_FLAGS))

BINDIR = $(PREFIX)/bin
MANDIR = $(PREFIX)/share/man
DOCDIR = $(PREFIX)/share/doc/$(PROGRAM)
BASHDIR = $(PREFIX)/share/bash-completion/completions
ZSHDIR = $(PREFIX)/share/zsh/site-functions
DOCS := README.md CHANGELOG.md LICENSE $(wildcard docs/*.md docs/images/*)

# Python's debugger is also called pdb.
check-name:
	@file="$(DESTDIR)$(BINDIR)/$(PROGRAM)"; \
	[ ! -e "$$file" ] || grep -q '(database format ' "$$file" || \
		{ echo "$$file is another program; choose a name, as in PROGRAM=perfdb" >&2; exit 1; }

install: all check-name
	install -D -m 755 $(BUILD)/pdb "$(DESTDIR)$(BINDIR)/$(PROGRAM)"
	$(if $(FLEET),install -D -m 755 $(FLEET) "$(DESTDIR)$(BINDIR)/$(PROGRAM)-fleet")
	install -D -m 644 $(filter %.1,$(MANUAL)) "$(DESTDIR)$(MANDIR)/man1/$(PROGRAM).1"
	install -D -m 644 $(filter %.bash,$(MANUAL)) "$(DESTDIR)$(BASHDIR)/$(PROGRAM)"
	install -D -m 644 $(filter %.zsh,$(MANUAL)) "$(DESTDIR)$(ZSHDIR)/_$(PROGRAM)"
	@for file in $(DOCS); do install -D -m 644 $$file "$(DESTDIR)$(DOCDIR)/$$file" || exit; done

uninstall: check-name
	rm -f "$(DESTDIR)$(BINDIR)/$(PROGRAM)-fleet"
	rm -f "$(DESTDIR)$(BINDIR)/$(PROGRAM)" "$(DESTDIR)$(MANDIR)/man1/$(PROGRAM).1"
	rm -f "$(DESTDIR)$(BASHDIR)/$(PROGRAM)" "$(DESTDIR)$(ZSHDIR)/_$(PROGRAM)"
	@for file in $(DOCS); do rm -f "$(DESTDIR)$(DOCDIR)/$$file" || exit; done
	@for folder in docs/images docs ''; do rmdir "$(DESTDIR)$(DOCDIR)/$$folder" 2>/dev/null || :; done

RELEASE = pdb-$(shell sed -n 's/^.define PDB_VERSION "\(.*\)"/\1/p' src/cli/commands.h)

# The last commit, tests and fixtures included.
dist:
	@[ -e .git ] || { echo "make dist needs a git checkout" >&2; exit 1; }
	@git diff --quiet HEAD || echo "warning: uncommitted changes are left out" >&2
	@mkdir -p $(BUILD)
	git archive --prefix=$(RELEASE)/ -o $(BUILD)/$(RELEASE).tar.gz HEAD

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES) $(wildcard tests/*/*.c))
