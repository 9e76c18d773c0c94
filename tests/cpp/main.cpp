#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest.h>

#include <iostream>

#include "metricore/runtime/simd_level.hpp"

int main(int count, char** arguments) {
  std::cout << "highest CPU level: " << name_of(metricore::supported_simd_level()) << std::endl;
  return doctest::Context(count, arguments).run();
}
