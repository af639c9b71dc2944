shim_sources = files(
  'base/libc.c', 'base/settings.c', 'base/shared_map.c', 'base/system.c',
  'device/arrays.c', 'device/ascend.c', 'device/cuda.c', 'device/cuda_driver.c', 'device/dcmi.c',
  'device/graphs.c', 'device/kernels.c', 'device/nvml.c', 'device/pools.c', 'device/sampling.c',
  'frameworks/atb.c', 'frameworks/mstx.c', 'frameworks/npu_queue.c', 'frameworks/ranges.c',
  'frameworks/torch.c',
  'hooks/call.c', 'hooks/hooks.c', 'hooks/loader.c', 'hooks/lookup.c', 'hooks/proc_address.c',
  'hooks/wrappers.c',
  'process/context.c', 'process/exits.c', 'process/python_errors.c', 'process/secrets.c',
  'process/session.c', 'process/signal_record.c', 'process/signals.c',
  'stack/cfi.c', 'stack/modules.c', 'stack/python.c', 'stack/python_modules.c',
  'stack/python_objects.c', 'stack/recall.c', 'stack/scopes.c', 'stack/site.c', 'stack/unwind.c',
  'trace/file.c', 'trace/folder.c', 'trace/lane.c', 'trace/notes.c', 'trace/ring.c',
  'trace/thread.c',
)

# The shim needs nothing but libc at run time. A libzstd.so or libgcc_s.so that it loaded would
# take the place of the one that the program brings.
shim = shared_library(
  'gputrace', shim_sources,
  include_directories: root,
  link_with: format_library,
  dependencies: [dependency('libzstd', static: true), dependency('threads'), dl],
  # A personality routine covers a function only if it is in one piece.
  # gcc would clear a call's record with `rep stos`, which alone takes 15 ns.
  c_args: cc.get_supported_arguments('-fno-reorder-blocks-and-partition', '-mprfchw', '-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign') + ['-fasynchronous-unwind-tables'],
  link_args: ['-static-libgcc', '-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,--gc-sections'] + strip_arguments,
  gnu_symbol_visibility: 'hidden',
  install: true, install_dir: prefix / library_folder,
)
