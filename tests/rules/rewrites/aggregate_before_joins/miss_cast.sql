SELECT odd, max(int(digits)) FROM large JOIN keys USING (k) GROUP BY odd;
