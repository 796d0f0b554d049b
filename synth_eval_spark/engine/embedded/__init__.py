"""The engine for files on one machine, which needs no Java.

It is Sail, a Spark Connect server, which differs from Spark without an error in five ways that matter. It drops a sort
ahead of a kernel, deals batches out again, and writes several files for one partition, so this package shuffles through
files and joins what was written. It takes a panic beneath a kernel for the end of the rows, which
`running.run_kernel` makes an error. And its readers skip files and mend rows, so Python lists and parses the inputs.

It also counts the memory of `applyInPandas` many times over, which fails under a budget, so no scan uses that here.
"""
