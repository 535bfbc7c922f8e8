"""The models that run on the user's CPU. In: a condition and spans. Out: a score from 0 to 1 for each.

`judging` looks scores up in the cache. For the rest, `routing` chooses the models, `wording`, `claims` and
`frames` reword the condition for them, and `scoring` turns their outputs into a score. `log_judging` and
`log_scoring` do the same for a log.

`models` names the models, `install` has one downloaded and builds its `graph`, and `encoder` runs that.
Nothing is imported here, so that a search whose scores are all cached loads none of that machinery.
"""
