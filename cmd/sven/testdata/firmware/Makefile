TARGET = sensor
BUILD = build
PORT ?= 1234

CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m3 -mthumb -g -O0 -Wall -Wextra -ffreestanding -nostdlib
QEMU = qemu-system-arm -machine mps2-an385 -accel tcg,tb-size=32 -display none -monitor none -serial stdio

$(BUILD)/$(TARGET).elf: main.c startup.c link.ld
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -T link.ld -o $@ main.c startup.c

# Waits for GDB, halted at reset.
debug: $(BUILD)/$(TARGET).elf
	$(QEMU) -kernel $< -S -gdb tcp:127.0.0.1:$(PORT)

clean:
	rm -rf $(BUILD)

.PHONY: debug clean
