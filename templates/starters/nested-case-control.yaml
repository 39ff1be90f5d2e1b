title: A nested case-control study
description: |
  A cohort is followed up for an outcome. A costly exposure is measured in the cases and in controls from their
  risk sets.

stages: [Cohort, Follow-up, Case-control set, Laboratory]   # the rows of the diagram

variables:                    # what exists, whether or not you measure it
  C: Matching factors
  X: Exposure                 # the costly one
  Y: {label: Outcome, stage: Follow-up}

selections:                   # who reaches each stage, and what is recorded for them
  m1:
    label: Cohort
    stage: Cohort
    determined: true          # you decide who is in it
    measures: [C, Y]
    n: 40,000
  m2:
    label: Cases and controls
    stage: Case-control set
    within: m1                # all come from the cohort
    determined: true
    others: [C*, Y*]          # being drawn as a control depends on other people's records too
    n: 1,180
    includes: {Cases: 400, Controls: 800}
    overlap: 20               # controls who later became cases
  M2:
    label: Sample analysed
    stage: Laboratory
    within: m2
    measures: [X]
    n: 1,120
    excluded: {Too little serum: 60}

# In `{C* Y*} -> m2`, C* is C as recorded: sampling depends on the records.
graph: |
  C -> {X Y}
  X -> Y
  {C* Y*} -> m2

queries:
  P(Y | do(X)):
    label: What is the effect of the exposure on the outcome?
    adjust: [C]               # your planned adjustment set, which the report checks

assumptions:
  - absent: X -> M2
    justification:            # say why a failed analysis has nothing to do with the exposure

checklists:
  strobe-case-control:        # answer its items by number, as in `5: Where and when the study ran.`
