format_sources = files(
  'accounts.c', 'batch_reader.c', 'batch_writer.c', 'blocks.c', 'bytes.c', 'fatbin.c', 'frame.c', 'history.c', 'ledger.c',
  'map.c', 'merge.c', 'note.c', 'size.c', 'summary.c', 'summary_codec.c', 'surroundings.c',
)
format_library = static_library(
  'format', format_sources,
  include_directories: root,
  dependencies: zstd.partial_dependency(compile_args: true, includes: true),
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
