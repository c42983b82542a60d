unsigned xthal_get_ccount(void);
unsigned xthal_get_ccompare(int timer);
void xthal_set_ccompare(int timer, unsigned value);
