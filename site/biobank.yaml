# An invented biobank: every number and every detail is made up.
title: Physical activity and diabetes in an invented biobank
authors: [The study team]
description: |
  **This biobank and all of its numbers are invented.** Middle-aged adults were invited from a population register,
  which holds everyone's age and education. About one in twelve joined, and they were older, better educated and more
  active than the rest. Participants reported their physical activity, and were followed up for diabetes through
  health records. Some also had their body fat measured by a scan. The question is which findings in so selected a
  group hold for the population.

population:
  label: Register population
  measures: [C]
  n: about 2,400,000

stages: [Invitation, Baseline, Imaging, Follow-up]

variables:
  C: Age and education
  X: {label: Physical activity, stage: Baseline}
  F: Body fat
  Y: {label: Diabetes, stage: Follow-up, description: A first diagnosis within ten years of baseline.}

selections:
  m1:
    label: Invited
    stage: Invitation
    determined: true
    n: 600,000
  M1:
    label: Joined the biobank
    stage: Baseline
    within: m1
    measures: [X, Y]
    n: 48,210
    excluded:
      No reply: 497,306
      Declined: 51,872
      Missed the appointment: 2,612
  M2:
    label: Scanned
    stage: Imaging
    within: M1
    measures: [F]
    n: 6,035
    excluded:
      Not offered a scan: 38,210
      Declined or did not fit the scanner: 3,965

graph: |
  C -> {X F Y}
  X -> {F Y}
  F -> Y
  C* -> m1
  {C X} -> M1
  F -> M2

queries:
  P(Y | do(X)):
    label: What is the effect of physical activity on the risk of diabetes?
    adjust: [C]
  P(Y): How common is diabetes in the population?
  P(Y | do(F), X, C): What is the effect of body fat, among people alike in activity, age and education?
  P(F | do(X)): What is the effect of physical activity on body fat?

assumptions:
  - present: X -> M1
    justification: Active people are more willing to join a health study.
  - absent: '{F Y} -> M1'
    justification: Taken to be negligible among people of the same age, education and activity. It cannot be tested here.
  - present: F -> M2
    justification: The heaviest participants more often declined the scan, or did not fit the scanner.

checklists:
  strobe-cohort:
    6a: Residents aged 45 to 69, invited by letter and followed up through linked health records.
    10: The size was set by the capacity of the assessment centres.
