// Each of the macros is one edit, which the tests compare with the plain build.
#include <map>
#include <string>

#define APART __attribute__((noipa))
// Each step waits for the last one's product, so its speed does not depend on where the loop lies.
#define WORK(steps)                                                                                \
	for (unsigned long i = 0, x = sink; i < 500 * (steps) || (sink = x, false); i++)           \
	x = x * x * x + i

static volatile unsigned long sink;

namespace shop
{
struct Key {
	long id[4];
};

#ifdef BY_REFERENCE
APART void lookup(const Key &)
{
	WORK(400);
}
#else
APART void lookup(Key)
{
	WORK(400);
}
#endif

APART void add(int)
{
	WORK(100);
}
APART void add(const std::string &)
{
	WORK(100);
}
template <class T> APART void store(const T &)
{
	WORK(100);
}
template <class T> APART bool operator<(const Key &, const T &)
{
	WORK(100);
	return sink;
}

#if defined RENAMED
APART void total_price()
{
	WORK(400);
}
#define total total_price
#elif defined EXTRACTED
APART void add_tax()
{
	WORK(300);
}
APART void total()
{
	WORK(100);
	add_tax();
	sink = 0;
}
#elif defined NEW_WORK
APART void audit()
{
	WORK(1200);
}
APART void total()
{
	WORK(400);
	audit();
	sink = 0;
}
#else
APART void total()
{
	WORK(400);
}
#endif

APART void checkout()
{
#ifdef THIRD_LAMBDA
	[]() APART { sink = 1; }();
#endif
	[]() APART { WORK(400); }();
	[]() APART { WORK(50); }();
	lookup(Key{});
	total();
	sink = 0;
}
} // namespace shop

int main()
{
	for (int round = 0; round < 200; round++) {
		shop::checkout();
		shop::add(1);
		shop::add(std::string());
		shop::store(std::map<std::string, int>());
		shop::store(1.0);
		sink = shop::Key{} < std::string();
	}
}
