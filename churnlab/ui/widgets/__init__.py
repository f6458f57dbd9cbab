"""What the pages share.

Start with the small building blocks: `text` (headlines, key figures, and the escaping of users'
text), `layout` (tabs, grids, links), `charts`, `downloads`, `controls` (settings that save
themselves) and `errors`.

The larger widgets are the toolbar's pickers (`dataset_picker`, `model_picker`, `file_picker`),
`uploads`, `column_rates`, the background `jobs`, and the `money` settings. `upload_memory` is the
only module that uses Streamlit's internals.
"""
