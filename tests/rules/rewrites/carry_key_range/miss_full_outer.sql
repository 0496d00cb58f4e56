SELECT id, season FROM large FULL JOIN days ON k = day;
