# An invented trial: every number and every detail is made up.
title: Supervised exercise for knee pain, an invented two-arm trial
authors: [The study team]
version: 1.0
description: |
  **This trial and all of its numbers are invented.** Adults with long-standing knee pain were randomised to twelve
  weeks of supervised exercise or to an advice session. Some did not start what they were allocated, and all were
  followed up whether they did or not. Pain was recorded at 3 months and again at 12 months, by when some had dropped
  out. The main question is the effect of offering the programme on pain at 12 months.

population:
  label: Adults with knee pain
  description: Those referred to the physiotherapy services that took part.

stages: [Screening, Randomisation, Treatment, 3 months, 12 months]

variables:
  X:
    label: Baseline pain
    description: Pain score on the day of screening.
  A:
    label: Allocation
    description: Randomised 1:1 by a central computer.
    stage: Randomisation
    determined: true
    within: m2
    values: [Advice, Exercise]
    n: {Advice: 262, Exercise: 264}
  T:
    label: Exercise done
    description: Weeks of regular exercise, in either arm, as reported at 3 months.
  Y1: Pain at 3 months
  Y2:
    label: Pain at 12 months
    description: The primary outcome.
  U:
    label: Motivation
    description: Not measured. It affects both how much people exercise and how they recover.

selections:
  m1:
    label: Assessed for eligibility
    stage: Screening
    determined: true
    measures: [X]
    n: 1,042
  m2:
    label: Randomised
    stage: Randomisation
    within: m1
    n: 526
    excluded:
      Pain too mild: 311
      Waiting for surgery: 58
      Declined to take part: 147
  M3:
    label: Received allocated care
    stage: Treatment
    within: m2
    n: {Advice: 251, Exercise: 232}
    excluded:
      Did not attend: {Advice: 8, Exercise: 23}
      Too unwell to start: {Advice: 3, Exercise: 9}
  R1:
    label: Seen at 3 months
    stage: 3 months
    within: m2
    measures: [T, Y1]
    n: {Advice: 244, Exercise: 249}
    excluded:
      Withdrew consent: {Advice: 7, Exercise: 6}
      Could not be reached: {Advice: 11, Exercise: 9}
  R2:
    label: Seen at 12 months
    stage: 12 months
    within: R1
    measures: [Y2]
    n: {Advice: 219, Exercise: 231}
    excluded:
      Withdrew consent: {Advice: 8, Exercise: 6}
      Could not be reached: {Advice: 17, Exercise: 12}

graph: |
  A -> M3 -> T
  A -> T -> {Y1 Y2}
  X -> Y1 -> Y2
  U -> {T Y1}
  X* -> m2
  A -> R1
  Y1* -> R2

queries:
  P(Y2 | do(A), m2=1):
    label: What is the effect of offering supervised exercise on pain at 12 months?
    description: The intention-to-treat effect, among those who were randomised.
  P(Y2 | do(T), m2=1):
    label: What is the effect of actually exercising?
    description: Motivation confounds this comparison, although allocation is random.

assumptions:
  - absent: '{X U} -> A'
    justification: Allocation was random, and was concealed until a participant had been enrolled.
  - present: Y1* -> R2
    justification: People whose pain had not improved by 3 months were more likely to leave.
  - absent: Y2 -> R2
    justification: Those who left did so months before the last visit, on the strength of the pain they had reported.

checklists:
  consort:
    9: A superiority trial with two parallel groups, allocated 1:1.
    12a: Adults aged 45 or over, with knee pain for six months or more and no surgery planned.
    13: Twelve weekly exercise classes led by a physiotherapist, or one session of advice.
    17a: A statistician outside the trial generated the sequence by computer.
    18: A central web service revealed each allocation only after enrolment.
    20a: Outcome assessors were blinded; participants and physiotherapists could not be.
    22a: All who were seen at 12 months were analysed, in the arm to which they were allocated.
