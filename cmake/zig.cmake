# A toolchain of the Clang in the ziglang package, which has libc++ and the headers of each system.
# The variable ZIG_TARGET of the environment is one of
#
#   x86_64-windows-gnu   x86_64-linux-gnu.2.28   aarch64-macos.12.0   x86_64-macos.12.0

set(zig_target $ENV{ZIG_TARGET})
if(NOT zig_target)
  set(zig_target x86_64-windows-gnu) # Where pip always builds this way.
endif()

find_program(ZIG python-zig REQUIRED)
# Without a target, it would use every instruction of the CPU that it runs on.
set(CMAKE_CXX_COMPILER ${ZIG} c++ -target ${zig_target})
set(CMAKE_CXX_FLAGS_INIT -g0)
set(CMAKE_MODULE_LINKER_FLAGS_RELEASE_INIT -s)
set(CMAKE_CXX_LINKER_DEPFILE_SUPPORTED OFF)
set(METRICORE_MARCH_PREFIX -march=x86_64_v CACHE STRING "")

if(zig_target MATCHES windows AND NOT CMAKE_HOST_WIN32)
  set(CMAKE_SYSTEM_NAME Windows)
elseif(zig_target MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_MODULE_LINKER_FLAGS_INIT -shared) # It makes no bundles, and Python loads either kind.
  # Refuse what Apple's own libc++ lacks in that version of macOS, as Apple's compiler does.
  set(annotations _LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS)
  string(APPEND CMAKE_CXX_FLAGS_INIT " -U${annotations} -D${annotations}=1")
endif()
