/** The long connection's protobuf frame, written by hand so that the stand-in shares no code with the SDK. */
export interface Frame {
  /** 0 is control, 1 is data. */
  method: number;
  headers: Record<string, string>;
  payload: Buffer;
}

function varint(value: number): Buffer {
  return value < 128
    ? Buffer.of(value)
    : Buffer.concat([Buffer.of((value % 128) + 128), varint(Math.floor(value / 128))]);
}
const numberField = (field: number, value: number) => Buffer.concat([varint(field * 8), varint(value)]);
const bytesField = (field: number, bytes: Buffer) =>
  Buffer.concat([varint(field * 8 + 2), varint(bytes.length), bytes]);

export function encodeFrame({ method, headers, payload }: Frame): Buffer {
  const pairs = Object.entries(headers).map(([key, value]) =>
    bytesField(5, Buffer.concat([bytesField(1, Buffer.from(key)), bytesField(2, Buffer.from(value))])),
  );
  const required = [numberField(1, 0), numberField(2, 0), numberField(3, 7), numberField(4, method)];
  return Buffer.concat([...required, ...pairs, bytesField(8, payload)]);
}

function readFields(bytes: Buffer): [number, number | Buffer][] {
  let at = 0;
  function readVarint(): number {
    const byte = bytes.readUInt8(at++);
    return byte < 128 ? byte : byte - 128 + 128 * readVarint();
  }
  const fields: [number, number | Buffer][] = [];
  while (at < bytes.length) {
    const key = readVarint();
    const value = readVarint();
    const hasLength = key % 8 === 2;
    fields.push([key >> 3, hasLength ? bytes.subarray(at, at + value) : value]);
    if (hasLength) at += value;
  }
  return fields;
}

export function decodeFrame(bytes: Buffer): Frame {
  const frame: Frame = { method: 0, headers: {}, payload: Buffer.alloc(0) };
  for (const [field, value] of readFields(bytes)) {
    if (typeof value === "number") {
      if (field === 4) frame.method = value;
    } else if (field === 5) {
      const [key = "", text = ""] = readFields(value).map(([, part]) => part.toString());
      frame.headers[key] = text;
    } else if (field === 8) {
      frame.payload = value;
    }
  }
  return frame;
}
