# The paper's grid on built-in summaries of its data: no download, and no number to publish.
study: quickstart
always: [planck2015_summary]
optional: [lya_cross_summary, lya_auto_summary, bao_dr11_summary, jla_summary]
