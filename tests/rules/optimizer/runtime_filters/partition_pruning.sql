SELECT gate FROM scans JOIN depots USING (depot) WHERE city = 'city 1';
