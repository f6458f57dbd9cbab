"""The Train page: starting a training job, and the jobs that have ended.

Start with `model_form`, the form for any model. `system_cards` starts a published system with one
click, and `job_history` lists earlier jobs. The panel of active jobs is in `ui.widgets.jobs`.
"""
