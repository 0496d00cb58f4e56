select b, a from testdata2 where b < 2
