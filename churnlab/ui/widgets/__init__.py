"""What the pages share.

Start with the small building blocks: `text` (headlines, key figures, and the escaping of users'
text), `layout` (tabs, grids, links), `charts`, `downloads`, `controls` (settings that save
themselves, and buttons that store something), `address` (choices that survive a reload) and
`errors`.

The larger widgets are the toolbar's pickers (`dataset_picker`, `model_picker`, `file_picker`),
`uploads`, `column_rates`, the background `jobs`, and the `money` settings.

`click_guard`, `script_runs` and `latest_download` keep quick clicks in order. Only `script_runs`
and `upload_memory` use Streamlit's internals.
"""
