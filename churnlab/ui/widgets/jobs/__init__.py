"""Background jobs as the pages show them.

`submit` queues a job. `status` has the line at the top of every page, and what a page says while
it waits for its first result. `panel` has the full view of active jobs, with their live charts.
The jobs themselves are run by `churnlab.jobs`.
"""
