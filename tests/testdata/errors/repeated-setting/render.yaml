provider: mco
values: {}
values: {}
