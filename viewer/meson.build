# Each module comes after those that it imports.
viewer = custom_target(
  'viewer',
  input: files(
    'page.html', 'style.css', 'words.js', 'dom.js', 'units.js', 'colours.js', 'model.js',
    'state.js', 'series.js', 'axis.js', 'plot.js', 'stages.js', 'lanes.js', 'gestures.js',
    'chart.js', 'stack.js', 'table.js', 'tensors.js', 'flame.js', 'map.js', 'moment.js', 'answer.js',
    'toolbar.js', 'main.js',
  ),
  output: 'viewer.html',
  command: [find_program('assemble.py'), '@OUTPUT@', '@INPUT@'],
)
