int main(void) {
    long long big = 1ll << 40;
    unsigned char bytes[6] = {0, 'a', 0xc0};
    return bytes[big > 0];
}
