/* A small x86-64 JIT runtime. Its argument chooses how it makes and describes its code. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)
#define PAGE_BYTES 4096
#define LOOP_OFFSET 9

/* push %rbp; mov %rsp,%rbp; mov $0x100000,%ecx; 1: dec %ecx; jnz 1b; pop %rbp; ret */
static const unsigned char loop[] = { 0x55, 0x48, 0x89, 0xe5, 0xb9, 0,    0,   0x10,
				      0,    0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };
static FILE *dump;

static uint64_t now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void run(char *code, uint64_t milliseconds)
{
	uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(void))code)();
}

static void compile_to_map(char *code, const char *name, int pid)
{
	char path[64];
	memcpy(code, loop, sizeof(loop));
	(void)snprintf(path, sizeof(path), "perf-%d.map", pid);
	FILE *map = fopen(path, "a");
	if (!map)
		_exit(1);
	(void)fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof(loop), name);
	(void)fclose(map);
}

static void put(const void *data, size_t size)
{
	if (fwrite(data, size, 1, dump) != 1 || fflush(dump))
		_exit(1);
}

#define PUT(type, ...) put((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

static void begin_record(uint32_t type, size_t size)
{
	PUT(uint32_t, type, (uint32_t)size + 16);
	PUT(uint64_t, now(CLOCK_MONOTONIC));
}

static void open_dump(void)
{
	char path[64];
	(void)snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (!dump)
		_exit(1);
	PUT(uint32_t, 0x4a695444, 1, 40, 62, 0, (uint32_t)getpid());
	PUT(uint64_t, now(CLOCK_MONOTONIC), 0);
	if (mmap(NULL, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) ==
	    MAP_FAILED)
		_exit(1);
}

/* The loop is from `line` of script.txt, and what comes before it from line 1. */
static void compile_to_dump(char *code, const char *name, uint32_t line, uint64_t index)
{
	static const char file[] = "script.txt";
	uint64_t address = (uintptr_t)code;
	memcpy(code, loop, sizeof(loop));
	begin_record(2, 16 + 2 * (16 + sizeof(file)));
	PUT(uint64_t, address, 2);
	for (int i = 0; i < 2; i++) {
		PUT(uint64_t, address + (i ? LOOP_OFFSET : 0));
		PUT(uint32_t, i ? line : 1, 0);
		put(file, sizeof(file));
	}
	begin_record(0, 40 + strlen(name) + 1 + sizeof(loop));
	PUT(uint32_t, (uint32_t)getpid(), (uint32_t)getpid());
	PUT(uint64_t, address, address, sizeof(loop), index);
	put(name, strlen(name) + 1);
	put(loop, sizeof(loop));
}

/* `first` runs for 100 ms. `second` runs for 200 ms in its place, and 100 ms after it is moved. */
static void reuse_address(char *code)
{
	open_dump();
	compile_to_dump(code, "first", 2, 1);
	run(code, 100);
	compile_to_dump(code, "second", 3, 2);
	run(code, 200);
	memcpy(code + 64, loop, sizeof(loop));
	begin_record(1, 48);
	PUT(uint32_t, (uint32_t)getpid(), (uint32_t)getpid());
	PUT(uint64_t, (uintptr_t)code + 64, (uintptr_t)code, (uintptr_t)code + 64, sizeof(loop), 2);
	run(code + 64, 100);
}

static void fork_worker(char *code)
{
	compile_to_map(code + 64, "inherited", getpid());
	if (!fork()) {
		compile_to_map(code, "worker_handler", getpid());
		run(code, 60);
		run(code + 64, 60);
		_exit(0);
	}
	wait(NULL);
	compile_to_map(code, "never_runs", getpid());
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	char *code = mmap(NULL, PAGE_BYTES, RWX, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!strcmp(mode, "memfd")) {
		int file = memfd_create("doublemapper", 0);
		if (ftruncate(file, 65536))
			return 1;
		code = mmap(NULL, PAGE_BYTES, RWX, MAP_SHARED, file, 8192);
	}
	if (!strcmp(mode, "dump"))
		reuse_address(code);
	if (!strcmp(mode, "fork"))
		fork_worker(code);
	/* The other arguments are names for the map. In a container, it has the pid 7. */
	for (int i = 2; i < argc; i++, code += 64) {
		compile_to_map(code, argv[i], strcmp(mode, "container") ? getpid() : 7);
		run(code, 50);
	}
	return 0;
}
