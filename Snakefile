include: "workflow/Snakefile"


# A Snakefile that only includes another has no default target.
rule default:
    default_target: True
    input:
        rules.all.input,
