import type { VNode } from 'preact';
import { z } from 'zod';
import { isJsonObject, type JsonObject } from '../../../src/model/mcp';
import { Code } from '../../ui/code';
import { formatCount } from '../../ui/format';
import { tryParseJson } from '../../ui/json-text';
import { Notice } from '../../ui/notice';
import { Button } from '../../ui/toolkit';

const MOST_BLOCKS = 100;
const MEDIA_TYPE = /^(image|audio)\/[\w.+-]+$/;

/** The fields that content blocks, prompt messages and resource contents have between them. */
const blockSchema = z.object({
  type: z.string().optional(),
  role: z.string().optional(),
  text: z.string().optional(),
  data: z.string().optional(),
  blob: z.string().optional(),
  mimeType: z.string().optional(),
  uri: z.string().optional(),
  content: z.unknown().optional(),
  resource: z.unknown().optional(),
});

type OpenLink = (uri: string) => void;

/** A tool's result, a prompt's messages or a resource's contents. Text stays text, and no URL is ever loaded. */
export function Result({ result, onOpenLink }: { result: JsonObject; onOpenLink: OpenLink }): VNode {
  const blocks = [result.content, result.messages, result.contents].flatMap((list): unknown[] =>
    Array.isArray(list) ? list : [],
  );
  const structured = result.structuredContent === undefined ? undefined : JSON.stringify(result.structuredContent);
  // Servers are told to repeat structured content as text, and once is enough.
  const repeated =
    structured !== undefined &&
    blocks.some(
      (block) =>
        isJsonObject(block) &&
        typeof block.text === 'string' &&
        JSON.stringify(tryParseJson(block.text)) === structured,
    );
  return (
    <>
      {blocks.slice(0, MOST_BLOCKS).map((block) => (
        <Block block={block} onOpenLink={onOpenLink} />
      ))}
      {blocks.length > MOST_BLOCKS && (
        <Notice kind="info">{formatCount(blocks.length - MOST_BLOCKS)} more parts. Open it as JSON to see them.</Notice>
      )}
      {structured !== undefined && !repeated && <Code json text={structured} />}
      {blocks.length === 0 && structured === undefined && <Code json text={JSON.stringify(result)} />}
    </>
  );
}

function Block({ block, onOpenLink }: { block: unknown; onOpenLink: OpenLink }): VNode {
  const {
    type,
    role,
    text,
    data,
    blob,
    mimeType = '',
    uri,
    content,
    resource,
  } = blockSchema.safeParse(block).data ?? {};
  const inner = content ?? resource;
  const bytes = data ?? blob;
  const caption = role ?? uri;
  const media = MEDIA_TYPE.exec(mimeType)?.[1];

  const body = (): VNode => {
    if (inner !== undefined) return <Block block={inner} onOpenLink={onOpenLink} />;
    if (text !== undefined) {
      return <Code text={text} json={/^\s*[{[]/.test(text) && tryParseJson(text) !== undefined} />;
    }
    if (type === 'resource_link' && uri) return <Button label="Open Resource" onClick={() => onOpenLink(uri)} />;
    if (bytes === undefined) return <Code json text={JSON.stringify(block)} />;
    const source = `data:${mimeType};base64,${bytes}`;
    if (media === 'image') return <img src={source} alt={`Image from the service (${mimeType})`} />;
    if (media === 'audio') return <audio controls src={source} aria-label="Audio from the service" />;
    return (
      <p class="muted">{`${mimeType || 'Binary data'}, about ${formatCount(Math.floor(bytes.length * 0.75))} bytes`}</p>
    );
  };
  return (
    <div class="block">
      {caption && <div class="muted">{caption}</div>}
      {body()}
    </div>
  );
}
