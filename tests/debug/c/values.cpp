// After each `stop()` come the expressions to show there.
extern "C" {
void stop();
void keep(const volatile void *);
int opaque(int);
}

struct Base { int inherited = 1; static int instances; };
int Base::instances = 5;
struct Other { short second = 2; };
struct Shared { int common = 3; };
struct Left : virtual Shared { int left = 4; };
struct Diamond : Other, Left { int bottom = 6; };
enum class Colour : unsigned char { Red, Far = 200 };

namespace outer {
int depth = 1;
namespace inner {
int depth = 2;
__attribute__((noinline)) int look() {
    stop(); //? depth; outer::depth; ::depth
    return opaque(depth);
}
}
}
int depth = 0;
namespace { int hidden = 77; }

struct Account : Base, Other {
    static const int limit = 100;
    int depth = 50;
    __attribute__((noinline)) int deposit(const int &amount, int &&spare) {
        stop(); //? depth; this->inherited; second; instances; amount + 0; spare + 0; *this
        return opaque(depth + amount + spare);
    }
};

template <class T> struct Box { T held; };

int main() {
    Account account;
    Diamond diamond;
    Colour colour = Colour::Far;
    Box<long long> box = {-1};
    bool truth = true;
    char16_t wide = 0xffff;
    keep(&account), keep(&diamond), keep(&colour), keep(&box), keep(&truth), keep(&hidden), keep(&wide);
    stop(); //? account; Base::instances; account.instances; Account::limit; account.inherited
    stop(); //? diamond.common; diamond.left; (int)colour; box; truth; hidden; wide + 0
    account.deposit(opaque(8), opaque(9));
    return outer::inner::look() & 0;
}
