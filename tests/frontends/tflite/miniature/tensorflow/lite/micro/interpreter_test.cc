#error "`without` leaves this file out"
