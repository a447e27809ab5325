# Copies the source FROM to TO, with a call of planted_wait() at the start of each kernel.
file(READ "${FROM}" text)
string(REGEX REPLACE "(__global__ void[^{]*{)" "\\1 ::gemm::selftest::planted_wait();" text "${text}")
file(WRITE "${TO}" "${text}")
