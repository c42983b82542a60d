#define FIRST_TAP 0.125f

void fir(const float *samples, float *filtered) {
    static const float taps[4] = {FIRST_TAP, 0.375f, 0.375f, 0.125f};
    for (int i = 0; i < 61; i++) {
        float sum = 0;
        for (int tap = 0; tap < 4; tap++)
            sum += samples[i + tap] * taps[tap];
        filtered[i] = sum;
    }
}
