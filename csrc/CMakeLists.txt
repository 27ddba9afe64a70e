set(warnings -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${HSEARCH_WERROR}>:-Werror>)

file(GLOB sources CONFIGURE_DEPENDS base/*.c simd/*.c frontend/*.c scorers/*.c network/*.c search/*.c result/*.c lattice/*.c
     decoder/*.c stream/*.c compiled/*.c train/*.c)
file(GLOB kernels CONFIGURE_DEPENDS */*_kernels.c)
list(REMOVE_ITEM sources ${kernels})
add_library(hsearch STATIC ${sources})
target_include_directories(hsearch PUBLIC include PRIVATE .)
target_compile_options(hsearch PRIVATE ${warnings} -fvisibility=hidden)
target_link_libraries(hsearch PUBLIC m)

# The kernels are compiled once for each instruction set. simd/dispatch.c tests for the same features.
function(add_kernels instruction_set)
  set(target kernels_${instruction_set})
  add_library(${target} OBJECT ${kernels})
  target_include_directories(${target} PRIVATE include .)
  target_compile_definitions(${target} PRIVATE HS_INSTRUCTION_SET=${instruction_set})
  target_compile_options(${target} PRIVATE ${warnings} -fvisibility=hidden -ffp-contract=fast ${ARGN})
  target_sources(hsearch PRIVATE $<TARGET_OBJECTS:${target}>)
  set(kernel_objects ${kernel_objects} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
endfunction()

add_kernels(portable)
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" HSEARCH_X86_64)
if(HSEARCH_X86_64)
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
endif()

if(HSEARCH_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
  add_custom_command(
    OUTPUT _hsearch.c
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/python/emit_bindings.py _hsearch.c
    DEPENDS python/emit_bindings.py python/interrupt.h include/hsearch.h frontend/transform.h
            compiled/parts.h scorers/statistics.h train/training.h)
  python_add_library(_hsearch MODULE WITH_SOABI USE_SABI 3.14 ${CMAKE_CURRENT_BINARY_DIR}/_hsearch.c)
  target_include_directories(_hsearch PRIVATE .)
  target_link_libraries(_hsearch PRIVATE hsearch)
  install(TARGETS _hsearch DESTINATION . COMPONENT python)
else()
  add_library(hsearch_shared SHARED $<TARGET_OBJECTS:hsearch> ${kernel_objects})
  set_target_properties(hsearch_shared PROPERTIES OUTPUT_NAME hsearch VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINKER_LANGUAGE C)
  target_link_libraries(hsearch_shared PRIVATE m)

  include(GNUInstallDirs)
  file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  configure_file(hsearch.pc.in hsearch.pc @ONLY)
  install(TARGETS hsearch hsearch_shared)
  install(FILES include/hsearch.h TYPE INCLUDE)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hsearch.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
