// A single-cycle RV32I core with 64 KiB of memory. With FAULT defined, `sra` forgets the sign.
module core(input clock);
  reg [31:0] pc = 0, x [0:31], memory [0:16383];

  wire [31:0] inst = memory[pc[15:2]];
  wire [6:0] opcode = inst[6:0];
  wire [2:0] funct3 = inst[14:12];
  wire [4:0] rd = inst[11:7];
  wire [31:0] a = inst[19:15] ? x[inst[19:15]] : 0, b = inst[24:20] ? x[inst[24:20]] : 0;
  wire is_load = opcode == 7'h03, is_store = opcode == 7'h23, is_branch = opcode == 7'h63;
  wire is_jal = opcode == 7'h6f, is_jalr = opcode == 7'h67, is_system = opcode == 7'h73;
  wire is_lui = opcode == 7'h37, is_auipc = opcode == 7'h17, has_rs2 = opcode == 7'h33;

  wire [31:0] imm_i = {{20{inst[31]}}, inst[31:20]}, imm_s = {imm_i[31:5], rd};
  wire [31:0] imm_b = {imm_i[31:12], inst[7], inst[30:25], inst[11:8], 1'b0};
  wire [31:0] imm_j = {imm_i[31:20], inst[19:12], inst[20], inst[30:21], 1'b0};
  wire [31:0] imm_u = {inst[31:12], 12'b0};

  wire [31:0] operand = has_rs2 || is_branch ? b : imm_i;
  wire is_less = $signed(a) < $signed(operand), is_below = a < operand;
`ifdef FAULT
  wire [63:0] widened = {32'b0, a};
`else
  wire [63:0] widened = {{32{inst[30] & a[31]}}, a};
`endif
  reg [31:0] computed;
  always @* case (funct3)
    0: computed = has_rs2 && inst[30] ? a - operand : a + operand;
    1: computed = a << operand[4:0];
    2: computed = is_less;
    3: computed = is_below;
    4: computed = a ^ operand;
    5: computed = widened >> operand[4:0];
    6: computed = a | operand;
    7: computed = a & operand;
  endcase

  wire [31:0] address = a + (is_store ? imm_s : imm_i);
  wire [4:0] shift = {address[1:0], 3'b0};
  wire [31:0] word = memory[address[15:2]], bits = word >> shift;
  wire [31:0] mask = funct3[1] ? ~32'b0 : funct3[0] ? 32'hffff : 32'hff;
  wire is_negative = !funct3[2] && (funct3[0] ? bits[15] : bits[7]);
  wire [31:0] loaded = bits & mask | (is_negative ? ~mask : 0);

  wire writes = rd != 0 && !(is_store || is_branch || is_system);
  wire [31:0] result = is_lui ? imm_u : is_auipc ? pc + imm_u
    : is_jal || is_jalr ? pc + 4 : is_load ? loaded : computed;
  wire is_taken = is_branch && (funct3[2] ? (funct3[1] ? is_below : is_less) : a == b) != funct3[0];

  always @(posedge clock) begin
    if (writes) x[rd] <= result;
    if (is_store) memory[address[15:2]] <= word & ~(mask << shift) | (b & mask) << shift;
    pc <= is_jalr ? address & ~32'b1 : pc + (is_jal ? imm_j : is_taken ? imm_b : 4);
  end
endmodule
