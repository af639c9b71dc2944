project(
  'gputrace', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.63',
  default_options: ['c_std=gnu17', 'cpp_std=c++17', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-DGT_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wformat=2', '-Wno-format-nonliteral',
  '-fno-strict-aliasing',
  cc.get_supported_arguments('-Wno-format-truncation'),
  language: 'c',
)

root = include_directories('.')
zstd = dependency('libzstd')
dl = cc.find_library('dl')

# A wheel's data lands in the environment's prefix, beside the bin folder that gets the command.
library_folder = get_option('wheel') ? 'lib/gputrace' : get_option('libdir')
demo_folder = get_option('wheel') ? library_folder : library_folder / 'gputrace'
prefix = get_option('wheel') ? get_option('datadir') : ''
strip_arguments = get_option('wheel') ? ['-s'] : []

# What the shim and the decoder share.
common_sources = []
subdir('base')
subdir('format')
subdir('ledger')
subdir('vendors')
common_library = static_library(
  'common', common_sources,
  include_directories: root,
  dependencies: zstd.partial_dependency(compile_args: true, includes: true),
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

if get_option('b_sanitize') == 'none'  # a sanitizer's runtime cannot live in a preload
  subdir('shim')
endif
if get_option('command')
  subdir('po')
  subdir('rules')
  subdir('viewer')
  subdir('decoder')
endif
archiver = find_program('tools/archive.py')
subdir('sim')
subdir('examples')
subdir('packaging')
if get_option('tests')
  subdir('tests')
  subdir('bench')
  subdir('tests/races')
endif
