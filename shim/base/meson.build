shim_sources += files(
  'dynamic.c',
  'libc.c',
  'link_maps.c',
  'loader.c',
  'lookup.c',
  'open_as.c',
  'safe_read.c',
  'settings.c',
  'shared_map.c',
  'slots.c',
  'system.c',
)
