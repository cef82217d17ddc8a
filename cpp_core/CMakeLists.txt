# The compiled core. pip builds this folder alone; colcon adds it from the top-level file.
cmake_minimum_required(VERSION 3.18)
project(gam_core LANGUAGES CXX)

option(GAM_WARNINGS_AS_ERRORS "Stop at compiler warnings" OFF)
set(GAM_GTEST_DIR "" CACHE PATH "With GoogleTest's sources here, only the unit tests are built")
set(GAM_CORE_DESTINATION gam_recognition CACHE STRING "Where the Python module is installed")

# colcon sets no build type, and without optimisation the core is a hundred times slower.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Threads REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
# pybind11 and Eigen come from the system or from their wheels.
find_path(GAM_EIGEN_DIR Eigen/Core REQUIRED HINTS "${Python3_SITELIB}"
  PATH_SUFFIXES eigen3 cmeel.prefix/include/eigen3)

# Never -ffast-math: linking with it changes the floating-point mode of the whole process.
add_compile_options(-Wall -Wextra -Wshadow -fno-math-errno -fno-trapping-math
  $<$<BOOL:${GAM_WARNINGS_AS_ERRORS}>:-Werror>)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
include_directories(SYSTEM ${GAM_EIGEN_DIR})

# Most of the compiler's time goes into the headers of Eigen and pybind11, so the files of a group
# are compiled as one. Their private names must differ.
function(add_group target group)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${files})
  set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

add_library(gam_core STATIC)
add_group(gam_core outline outline/*.cpp)
add_group(gam_core shape shape/*.cpp linkage/*.cpp fit/*.cpp)
add_group(gam_core gam gam/*.cpp geometry/*.cpp)
add_group(gam_core matching matching/*.cpp base/*.cpp image/*.cpp simd/dispatch.cpp)
target_link_libraries(gam_core PUBLIC Threads::Threads)

function(add_kernels name symbol lanes)
  add_library(gam_${name} OBJECT simd/kernels.cpp)
  target_compile_definitions(gam_${name} PRIVATE
    GAM_LANES=${lanes} GAM_KERNELS=${symbol} GAM_KERNELS_NAME="${name}")
  target_compile_options(gam_${name} PRIVATE ${ARGN})
  target_sources(gam_core PRIVATE $<TARGET_OBJECTS:gam_${name}>)
endfunction()

add_kernels(scalar kScalarKernels 1 -fno-tree-vectorize)
add_kernels(portable kPortableKernels 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 kAvx2Kernels 8 -mavx2 -mfma)
  target_compile_definitions(gam_core PRIVATE GAM_HAS_AVX2)
endif()

if(GAM_GTEST_DIR)
  add_executable(test_core ${GAM_GTEST_DIR}/src/gtest-all.cc ${GAM_GTEST_DIR}/src/gtest_main.cc)
  add_group(test_core tests ../test/core/*.cpp)
  target_include_directories(test_core SYSTEM PRIVATE ${GAM_GTEST_DIR} ${GAM_GTEST_DIR}/include)
  target_link_libraries(test_core gam_core)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED HINTS "${Python3_SITELIB}/pybind11")
pybind11_add_module(_core NO_EXTRAS)
add_group(_core bindings bindings/*.cpp)
target_compile_options(_core PRIVATE -O2)  # The inner loops are elsewhere.
target_link_libraries(_core PRIVATE gam_core)
install(TARGETS _core LIBRARY DESTINATION ${GAM_CORE_DESTINATION})

if(COMMAND ament_add_gtest)
  ament_add_gtest(test_core ../test/core/scenes.hpp)
  add_group(test_core tests ../test/core/*.cpp)
  target_link_libraries(test_core gam_core)
endif()
