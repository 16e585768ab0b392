extern "C" int overrun();

int main() { return overrun(); }
