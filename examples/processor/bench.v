// Runs text.hex on the core, and writes a line for each instruction that it commits.
module bench;
  reg clock = 0;
  core cpu(clock);
  initial $readmemh("text.hex", cpu.memory);
  always #1 clock = !clock;

  always @(posedge clock) begin
    $write("core   0: 0 0x%h (0x%h)", cpu.pc, cpu.inst);
    if (cpu.writes) $write(" x%0d 0x%h", cpu.rd, cpu.result);
    if (cpu.is_store) case (cpu.funct3)
      0: $write(" mem 0x%h 0x%h", cpu.address, cpu.b[7:0]);
      1: $write(" mem 0x%h 0x%h", cpu.address, cpu.b[15:0]);
      2: $write(" mem 0x%h 0x%h", cpu.address, cpu.b);
    endcase
    $display;
    if (cpu.is_system !== 0) $finish;
  end
endmodule
