set(warnings -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${HSEARCH_WERROR}>:-Werror>)

file(GLOB sources CONFIGURE_DEPENDS base/*.c frontend/*.c scorers/*.c network/*.c search/*.c result/*.c)
add_library(hsearch STATIC ${sources})
target_include_directories(hsearch PUBLIC include PRIVATE .)
target_compile_options(hsearch PRIVATE ${warnings} -fvisibility=hidden)
target_link_libraries(hsearch PUBLIC m)

if(HSEARCH_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
  add_custom_command(
    OUTPUT _hsearch.c
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/python/emit_bindings.py _hsearch.c
    DEPENDS python/emit_bindings.py include/hsearch.h)
  python_add_library(_hsearch MODULE WITH_SOABI USE_SABI 3.11 ${CMAKE_CURRENT_BINARY_DIR}/_hsearch.c)
  target_link_libraries(_hsearch PRIVATE hsearch)
  install(TARGETS _hsearch DESTINATION . COMPONENT python)
endif()
