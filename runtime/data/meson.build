runtime_sources += files(
  # From bytes to sheets of named arrays.
  'cells.c', 'dictionary.c', 'entry.c', 'formats.c', 'header.c', 'json_numbers.c', 'json_sheet.c',
  'marks.c', 'origin.c', 'r_dump.c', 'table.c', 'wants.c',
  # From sheets to the model's inputs.
  'bind.c', 'choose.c', 'labels.c', 'lookup.c', 'share.c', 'sources.c',
  # The loaded model.
  'checks.c', 'digest.c', 'held.c', 'instance.c', 'names.c', 'state.c', 'write_csv.c',
  'write_json.c',
)
