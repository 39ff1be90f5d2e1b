# A study design for cmreport. Replace the labels and the invented numbers with your own, then:
#   cmreport check FILE                 validates it, and says what it can estimate
#   cmreport build FILE -o report.pdf   writes the report
# An arrow says that one thing may affect another. It is each arrow left out that you must be able to defend.
