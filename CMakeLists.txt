cmake_minimum_required(VERSION 3.26)
project(hsearch LANGUAGES C)

option(HSEARCH_PYTHON "Build the Python extension" ${SKBUILD})
option(HSEARCH_WERROR "Treat warnings as errors" OFF)
set(HSEARCH_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(HSEARCH_SANITIZE)
  add_compile_options(-fsanitize=${HSEARCH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${HSEARCH_SANITIZE})
endif()

add_subdirectory(csrc)
