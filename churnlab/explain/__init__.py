"""Why a model scores a customer as it does, and whether a new file still suits the model.

`reasons` splits a score into the contributions of the file's columns, and `top_reasons` words the
largest of them. `drift` compares a new file's columns with those that the model learned from.
Nothing here touches the workspace: `workflows.scoring` loads what these functions need.
"""
