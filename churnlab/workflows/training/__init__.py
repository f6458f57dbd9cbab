"""From a request to a stored run.

Start with `runs`, which finds segments or trains a model and stores the result. `requests` builds
and names the requests, `campaign_weights` allows for a project's earlier campaigns, `research`
reruns a paper's experiment, and `versions` notes the libraries that a result depends on.
"""
