SELECT gate FROM scans WHERE depot = 1;
