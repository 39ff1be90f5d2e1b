title: A survey
description: |
  A stratified sample is drawn from a register. Some people do not respond, and some respondents skip a question.

population:
  label: Register population
  measures: [Z]               # on record for everyone
  n: about 1,000,000

stages: [Sample, Response, Questions]   # the rows of the diagram

variables:                    # what exists, whether or not you measure it
  Z: Age and region
  X: Education
  Y: Income

selections:                   # who reaches each stage, and what is recorded for them
  m1:
    label: Stratified sample
    stage: Sample
    determined: true          # you decide who is drawn
    n: 5,000
  M1:
    label: Respondents
    stage: Response
    within: m1                # only those drawn can respond
    measures: [X]
    n: 2,900
    excluded: {No contact: 1300, Refused: 800}
  R:
    label: Income reported
    stage: Questions
    within: M1                # add one such selection for each question that people skip
    measures: [Y]
    n: 2,450

# In `Z* -> m1`, Z* is Z as recorded: the strata come from the register.
# The arrows into M1 and R say what decides who responds, and who answers. Add `Y -> R` if income itself does.
graph: |
  Z -> {X Y}
  X -> Y
  Z* -> m1
  Z -> M1
  {Z X} -> R

queries:
  P(Y): How is income distributed in the population?
  P(Y | X): How does income vary with education?

assumptions:
  - absent: Y -> R
    justification:            # say why, among people alike in the other answers, skipping doesn't depend on income

checklists:
  strobe-cross-sectional:     # answer its items by number, as in `5: Where and when the study ran.`
