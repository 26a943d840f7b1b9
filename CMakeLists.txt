# Builds the library and the command, for any system, or inside another project. It gives st5::st5
# (shared) and st5::st5_static, as find_package(st5) does. docs/systems.md has the details.
cmake_minimum_required(VERSION 3.16)
file(STRINGS libst5/st5.h version REGEX "define ST5_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9.]+" version "${version}")
project(st5 VERSION ${version} LANGUAGES C)

include(GNUInstallDirs)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
  message(FATAL_ERROR "st5 needs xxhash.h, 0.8 or later: install it, or set XXHASH_INCLUDE_DIR")
endif()

set(top ${PROJECT_SOURCE_DIR})
set(made ${PROJECT_BINARY_DIR})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lists.mk libst5/st5.h)
file(STRINGS lists.mk lines REGEX "^[A-Za-z0-9_]+ := ")
foreach(line IN LISTS lines)
  string(REPLACE " " ";" words "${line}")
  list(POP_FRONT words name sign)
  set(${name} ${words})
endforeach()
if(NOT OS_SOURCES_${CMAKE_SYSTEM_NAME})
  message(FATAL_ERROR "os/ has no folder for ${CMAKE_SYSTEM_NAME}")
endif()
file(GLOB library_sources CONFIGURE_DEPENDS ${LIBRARY_SOURCES})
file(GLOB command_sources CONFIGURE_DEPENDS ${CLI_SOURCES})
file(GLOB os_sources CONFIGURE_DEPENDS ${OS_SOURCES_${CMAKE_SYSTEM_NAME}})
file(GLOB kernel_sources CONFIGURE_DEPENDS cl/*.cl cl/*/*)

# The headers that are made from the kernels

if(CMAKE_CROSSCOMPILING)
  find_program(ST5_BUILD_CC NAMES cc gcc clang NO_CMAKE_FIND_ROOT_PATH)
  set(generate ${made}/generate)
  add_custom_command(OUTPUT ${generate} DEPENDS cl/generate.c VERBATIM
    COMMAND ${ST5_BUILD_CC} ${top}/cl/generate.c -o ${generate})
else()
  set(generate st5_generate)
  add_executable(st5_generate cl/generate.c)
endif()
separate_arguments(compiler NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1}")
foreach(shape IN LISTS SHAPES)
  list(APPEND st5_expanded ${made}/kernels_${shape}.i)
  add_custom_command(OUTPUT kernels_${shape}.i DEPENDS ${kernel_sources} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} ${compiler} ${EXPAND_FLAGS} ${EXPAND_${shape}} -I${top}/cl
            ${top}/cl/program.cl -o kernels_${shape}.i)
endforeach()
foreach(kind list launchers)
  add_custom_command(OUTPUT kernel_${kind}.inc DEPENDS ${generate} ${st5_expanded} VERBATIM
    COMMAND ${generate} ${kind} kernel_${kind}.inc ${st5_expanded})
endforeach()
add_custom_command(OUTPUT kernel_source.inc DEPENDS ${generate} ${kernel_sources} VERBATIM
  COMMAND ${generate} source kernel_source.inc ${top}/cl)
add_custom_target(st5_headers DEPENDS kernel_list.inc kernel_launchers.inc kernel_source.inc)

# What all sources are compiled with

add_library(st5_flags INTERFACE)
list(TRANSFORM INCLUDE_FOLDERS PREPEND ${top}/)
target_include_directories(st5_flags INTERFACE ${INCLUDE_FOLDERS} ${made} libst5/package/standin)
target_include_directories(st5_flags SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(st5_flags INTERFACE XXH_INLINE_ALL)
target_compile_options(st5_flags INTERFACE ${LANGUAGE_FLAGS} ${WARNINGS} $<$<CONFIG:>:-O2>)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS})
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(WIN32)
  # The compiler checks formats against Microsoft's printf, but MinGW's own is the one that is used.
  target_compile_options(st5_flags INTERFACE -Wno-format)
  target_compile_definitions(st5_flags INTERFACE __USE_MINGW_ANSI_STDIO=1)
  add_link_options(-static) # or each file would need MinGW's DLLs beside it
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # GCC puts vectors of 32 bytes on a stack that Windows aligns to 16. At -O0 that crashes it.
    list(APPEND AVX2_FLAGS -O2 -Wa,-muse-unaligned-vector-move)
  endif()
else()
  set(CMAKE_C_VISIBILITY_PRESET hidden)
endif()

# The Makefile hides the static library's inner names with objcopy. Here, what the headers declare
# gets a prefix, so that nothing clashes with a user's names.
function(st5_add_prefixes target scope folder)
  file(GLOB_RECURSE headers ${folder}/*.h)
  list(FILTER headers EXCLUDE REGEX "/libst5/package/")
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REPLACE ";" "(" text "${text}")
    string(REPLACE "[" "(" text "${text}")
    string(REGEX MATCHALL "\n[A-Za-z_][A-Za-z0-9_ *]*[ *][a-z0-9_]+\\(" names "${text}")
    list(FILTER names EXCLUDE REGEX "^\n(static|struct [a-z_]+\\(|typedef|INLINE|ST5_API)")
    list(TRANSFORM names REPLACE "^.*[ *]([a-z0-9_]+)\\($" "\\1")
    list(TRANSFORM names REPLACE ".+" "#pragma redefine_extname \\0 st5_inner_\\0\n")
    string(APPEND st5_pragmas ${names})
  endforeach()
  # Some constants are declared by macros, so their definitions must tell.
  file(GLOB_RECURSE sources ${folder}/*.c)
  foreach(source IN LISTS sources)
    file(READ ${source} text)
    string(REGEX MATCHALL "\nconst [a-z_]+ [a-z0-9_]+ =" names "${text}")
    list(TRANSFORM names REPLACE "^.* (.+) =$" "#pragma redefine_extname \\1 st5_inner_\\1\n")
    string(APPEND st5_pragmas ${names})
  endforeach()
  file(GENERATE OUTPUT ${folder}_names.h CONTENT "${st5_pragmas}")
  # Clang remarks on a static name that is also one of these.
  target_compile_options(${target} ${scope} -Wno-pragmas
                         "SHELL:-include \"${made}/${folder}_names.h\"")
endfunction()
st5_add_prefixes(st5_flags INTERFACE os)

add_library(st5_os STATIC ${os_sources})
target_link_libraries(st5_os PRIVATE st5_flags)
add_library(st5_objects OBJECT ${library_sources})
target_link_libraries(st5_objects PRIVATE st5_flags)
st5_add_prefixes(st5_objects PUBLIC libst5)
add_dependencies(st5_objects st5_headers)

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" ST5_IS_X86_64)
if(ST5_IS_X86_64)
  file(GENERATE OUTPUT kernels_avx2.c CONTENT "#include \"${top}/${AVX2_SOURCE}\"\n")
  set_source_files_properties(${made}/kernels_avx2.c PROPERTIES COMPILE_OPTIONS "${AVX2_FLAGS}")
  target_sources(st5_objects PRIVATE ${made}/kernels_avx2.c)
endif()

# The libraries and the command

add_library(st5_shared SHARED $<TARGET_OBJECTS:st5_objects>)
target_link_libraries(st5_shared PRIVATE st5_os ${system_libraries})
set_target_properties(st5_shared PROPERTIES VERSION ${version} SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(st5_static STATIC $<TARGET_OBJECTS:st5_objects> $<TARGET_OBJECTS:st5_os>)
target_link_libraries(st5_static INTERFACE ${system_libraries})

foreach(header IN LISTS PUBLIC_HEADERS)
  get_filename_component(name ${header} NAME)
  configure_file(${header} include/${name} COPYONLY)
  file(READ ${header} text)
  string(REGEX MATCHALL "\nST5_API[^(]+" declarations "${text}")
  list(TRANSFORM declarations REPLACE "^.*[ *\n]([a-z0-9_]+)$" "\\1\n")
  string(APPEND st5_exports ${declarations})
endforeach()
if(WIN32)
  # With dllexport in the objects, whatever links the static library would export them too.
  file(GENERATE OUTPUT st5.def CONTENT "EXPORTS\n${st5_exports}")
  target_sources(st5_shared PRIVATE ${made}/st5.def)
endif()
foreach(library st5_shared st5_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME st5)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${made}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
set_target_properties(st5_shared PROPERTIES EXPORT_NAME st5)
add_library(st5::st5 ALIAS st5_shared)
add_library(st5::st5_static ALIAS st5_static)

add_executable(st5_command ${command_sources})
target_link_libraries(st5_command PRIVATE st5_flags st5_static)
# An import library named for st5.exe would overwrite the DLL's.
set_target_properties(st5_command PROPERTIES OUTPUT_NAME st5 ARCHIVE_OUTPUT_NAME st5_command)
if(WIN32)
  target_link_options(st5_command PRIVATE -municode -Wl,--undefined=wmain)
endif()
foreach(name IN LISTS OTHER_NAMES)
  set(other $<TARGET_FILE_DIR:st5_command>/${name}${CMAKE_EXECUTABLE_SUFFIX})
  add_custom_command(TARGET st5_command POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E $<IF:$<BOOL:${WIN32}>,copy,create_symlink>
            $<IF:$<BOOL:${WIN32}>,$<TARGET_FILE:st5_command>,st5> ${other})
  list(APPEND st5_other_names ${other})
endforeach()

if(NOT CMAKE_SOURCE_DIR STREQUAL top)
  set_target_properties(st5_shared st5_static st5_command PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

install(TARGETS st5_command)
install(PROGRAMS ${st5_other_names} TYPE BIN)
foreach(name IN LISTS SCRIPTS)
  install(PROGRAMS cli/share/${name}.sh TYPE BIN RENAME ${name})
endforeach()
install(TARGETS st5_shared st5_static EXPORT st5-targets)
install(FILES ${PUBLIC_HEADERS} TYPE INCLUDE)
install(FILES docs/st5.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
set(VERSION ${version})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE private_libs)
# Filled in while installing, since `cmake --install --prefix` may name another place.
set(prefix [[${CMAKE_INSTALL_PREFIX}]])
if(CMAKE_STAGING_PREFIX)
  set(prefix ${CMAKE_INSTALL_PREFIX})
endif()
install(CODE "set(VERSION ${version})
  set(PRIVATE_LIBS ${private_libs})
  get_filename_component(PREFIX \"${prefix}/\" ABSOLUTE)
  get_filename_component(LIBDIR [[${CMAKE_INSTALL_LIBDIR}]] ABSOLUTE BASE_DIR \"\${PREFIX}\")
  get_filename_component(INCLUDEDIR [[${CMAKE_INSTALL_INCLUDEDIR}]] ABSOLUTE BASE_DIR \"\${PREFIX}\")
  configure_file([[${top}/libst5/package/st5.pc.in]] [[${made}/st5.pc]] @ONLY)")
install(FILES ${made}/st5.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
configure_file(libst5/package/st5-config-version.cmake.in st5-config-version.cmake @ONLY)
file(WRITE ${made}/st5-config.cmake "include(CMakeFindDependencyMacro)\nfind_dependency(Threads)\n"
     "include(\${CMAKE_CURRENT_LIST_DIR}/st5-targets.cmake)\n")
install(FILES ${made}/st5-config.cmake ${made}/st5-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/st5)
install(EXPORT st5-targets NAMESPACE st5:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/st5)
