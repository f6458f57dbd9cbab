"""The dashboard's background jobs.

A page puts a request into `workspace.jobs`. Threads of the server, in `supervisor`, hand each job
to a `worker` process, and the two talk through the job's record. `worker_process` starts and ends
such a process. Start with `supervisor`.
"""
