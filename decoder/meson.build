resources = custom_target(
  'resources',
  input: [rule_files, viewer, 'attribute/cards.conf'],
  output: 'resources.c',
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)

decoder_sources = []
subdir('util')
subdir('read')
subdir('names')
subdir('replay')
subdir('attribute')
subdir('project')
subdir('evidence')
subdir('detect')
subdir('explain')
subdir('compare')
subdir('render')
subdir('export')
subdir('rehearse')
subdir('commands')
decoder_dependencies = [
  zstd, dl, dependency('threads'), dependency('libdw'), dependency('libelf'), dependency('jansson'),
  dependency('zlib'),
  cc.find_library('stdc++'),  # for its demangler
]
decoder_arguments = [
  '-DGT_LIBRARY_FROM_COMMAND="@0@"'.format('..' / library_folder),
  '-DGT_DEMO_FROM_COMMAND="@0@"'.format('..' / demo_folder),
]
if get_option('b_sanitize') != 'none'
  decoder_arguments += '-DGT_SANITIZED'
endif

decoder_library = static_library(
  'decoder', decoder_sources, resources, translations,
  include_directories: root, c_args: decoder_arguments, dependencies: decoder_dependencies,
  link_with: common_library,
)
gputrace = executable(
  'gputrace', 'main.c',
  include_directories: root, link_with: decoder_library, dependencies: decoder_dependencies,
  link_args: strip_arguments, install: true,
)
