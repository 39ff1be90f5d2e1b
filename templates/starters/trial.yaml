title: A randomised trial
description: |
  Eligible people are randomised to a treatment or to control, and followed up for an outcome.

stages: [Screening, Randomisation, Follow-up]   # the rows of the diagram

variables:                    # what exists, whether or not you measure it
  X: Baseline covariates
  A:
    label: Allocation
    determined: true          # you set it, so it is on record
    within: m2                # for those randomised
    values: [Control, Treatment]
    n: {Control: 200, Treatment: 200}   # in a protocol, write `200 planned`
  T: Treatment taken
  Y: Outcome
  U: Underlying health        # nothing measures it

selections:                   # who reaches each stage, and what is recorded for them
  m1:
    label: Assessed for eligibility
    stage: Screening
    determined: true
    measures: [X]
    n: 650
  m2:
    label: Randomised
    stage: Randomisation
    within: m1
    n: 400
    excluded: {Not eligible: 170, Declined: 80}
  R:
    label: Followed up
    stage: Follow-up
    within: m2
    measures: [T, Y]
    n: {Control: 181, Treatment: 186}
    excluded:
      Withdrew: {Control: 8, Treatment: 6}
      Lost to follow-up: {Control: 11, Treatment: 8}

# In `U -> {T Y}`, those who comply may differ in prognosis.
# In `X* -> m2`, X* is X as recorded; add `X* -> A` for stratified randomisation.
# In `{A X} -> R`, add Y if the outcome itself affects dropout.
graph: |
  A -> T -> Y
  X -> Y
  U -> {T Y}
  X* -> m2
  {A X} -> R

queries:                      # m2=1 asks about those randomised
  P(Y | do(A), m2=1): What is the effect of being allocated the treatment?

assumptions:
  - absent: Y -> R
    justification:            # say why dropout doesn't depend on the outcome itself

checklists:
  consort:                    # or `spirit` for a protocol; answer items by number, as in `2: Registry and number.`
