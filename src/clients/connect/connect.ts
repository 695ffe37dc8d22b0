import type { Agent } from '../../model/agent';
import type { ConfigChange, Via } from '../../model/control/clients';
import { HubError } from '../../model/errors';
import { isJsonObject, type JsonObject } from '../../model/mcp';
import { CLIENT_ENTRY_NAME } from '../../model/product';
import type { Service } from '../../model/service';
import { issueToken } from '../../registry/agents';
import { keepOriginal } from '../backups';
import type { ConfigDocument } from '../config/document';
import { Shelf } from '../config/shelf';
import { ConfigError, stringsAt, tableAt, valueAt } from '../config/syntax';
import type { ClientsDeps } from '../deps';
import type { ClientDescription } from '../description';
import { asOwnEntry } from '../entries/own-entry';
import { asScope, userFileOf } from '../import/sources';
import { RuleCarrier } from './carry-rules';
import { contactServices, wasReached, type Contacts } from './first-contact';
import { workTreeOf } from './git';
import { agentBehind, hubEntry, keepingAdditions, newAgent } from './hub-entry';
import { preview } from './preview';
import type { Step } from './reversible';
import { realFile } from './rewrite-file';
import { survey, type Survey } from './survey';
import { switchOffServed } from './switch-off';
import { UserConfig, type Revision } from './user-config';

export interface ConnectOptions {
  via: Via;
  switchOff: boolean;
  dryRun: boolean;
  signal: AbortSignal;
}

interface Draft extends Revision {
  switchedOff: string[];
  notes: string[];
}

/** Leads a tool to the hub. Connecting again first undoes the last time, so it starts from the user's own file. */
export async function connect(
  deps: ClientsDeps,
  client: ClientDescription,
  options: ConnectOptions,
): Promise<ConfigChange> {
  if (!options.dryRun) deps.store.assertWritable();
  const config = await UserConfig.of(deps, client);
  assertOneFile(config);
  return new Connector(deps, config, options, (await config.records.steps()) ?? []).run();
}

/** A variable such as CODEX_HOME gives a tool a second config, and Disconnect keeps track of one. */
function assertOneFile({ client, file, reader: { machine } }: UserConfig): void {
  if (client.userFiles(machine).some((own) => realFile(own) === realFile(file))) return;
  const message = `${client.name} is connected through ${file}, but here its config is ${userFileOf(client, machine)}.`;
  throw new HubError('conflict', `${message} To connect that one instead, first run: patchbay disconnect ${client.id}`);
}

class Connector {
  private contacts: Contacts = new Map();
  private setUp: Promise<{ agent: Agent; entry: JsonObject }> | undefined;
  private createdFile: boolean;
  /** Those that the file may hold: the last connection's, then those of each attempt at this one. */
  private attempted: Step[];
  private latest: Step[] = [];

  constructor(
    private readonly deps: ClientsDeps,
    private readonly config: UserConfig,
    private readonly options: ConnectOptions,
    private readonly earlier: Step[],
  ) {
    this.attempted = earlier;
    this.createdFile = config.record?.createdFile ?? false;
  }

  async run(): Promise<ConfigChange> {
    const { config, options, deps } = this;
    if (options.via === 'http') this.assertOutsideProjects();
    const advice = `To add an entry with no token by hand, run: patchbay client entry ${config.client.id} --via stdio`;
    const agentsBefore = deps.store.current.agents;
    const draft = await config
      .change((document, exists) => this.revise(document, exists), { dryRun: options.dryRun, advice })
      .catch(async (error: unknown) => {
        await this.rollBack(agentsBefore);
        throw error;
      });
    if (!options.dryRun) await this.keep(this.latest);
    const waiting = deps.store.current.services.filter(({ id }) => this.contacts.get(id)?.state === 'needs-sign-in');
    const { switchedOff, notes } = draft;
    return {
      ...(await preview(draft, config.client, config.reader)),
      switchedOff,
      notes,
      needsSignIn: waiting.map(({ slug }) => slug),
    };
  }

  private async revise(before: ConfigDocument, exists: boolean): Promise<Draft> {
    const { config, deps } = this;
    const { client, hubPath } = config;
    const { document: own, displaced } = await config.restored(before, this.attempted);
    this.assertRoom(own);
    const { agent, entry } = await (this.setUp ??= this.setUpFor(before));
    const found = await survey(deps, config, own);

    const text = config.edit(own);
    const { switchedOff, notes } = await switchOffServed(found.matches, text, {
      ...this.options,
      contacts: this.contacts,
    });
    if (client.admissionList && stringsAt(own.value, ...client.admissionList).length > 0) {
      text.enlist(client.admissionList, CLIENT_ENTRY_NAME);
    }
    text.remove(hubPath);
    text.add(hubPath, entry);

    const rules = await this.rulesOf(found);
    notes.push(
      ...rules.notes,
      ...displaced.map((name) => `"${name}" is in use again, so its earlier entry is dropped.`),
    );
    notes.push(...(await this.warnings(found, text.document)));
    const prepare = async (): Promise<void> => {
      if (exists && !config.record && this.attempted === this.earlier) keepOriginal(deps.home, client.id, before);
      this.createdFile ||= !exists;
      this.latest = text.steps;
      this.attempted = [...this.earlier, ...text.steps];
      await this.keep(this.attempted);
      this.store(agent, rules);
    };
    return { before, after: text.document, switchedOff, notes, prepare };
  }

  /** What is done once, however often the file changes meanwhile. */
  private async setUpFor(document: ConfigDocument): Promise<{ agent: Agent; entry: JsonObject }> {
    const { deps, config } = this;
    const { client } = config;
    const registry = deps.store.current;
    const own = asOwnEntry(valueAt(document.value, config.hubPath), config.reader.hub);
    const behind = own && agentBehind(own, registry);
    const ours = registry.agents.find(
      ({ id, client: of }) => of === client.id && id === (config.record?.agent ?? client.id),
    );
    // An entry that was added by hand keeps its agent's limits: Connect must not widen them.
    const agent = structuredClone(ours ?? behind ?? newAgent(registry, client.id, client.name, client.id));

    const validToken = own?.via === 'http' && behind?.id === agent.id ? own.token : undefined;
    const token = this.options.via === 'http' ? (validToken ?? issueToken(agent)) : undefined;
    if (token === undefined && validToken !== undefined && ours) delete agent.tokenHash;
    const fresh = await hubEntry(deps, client, { agent: agent.id, token });
    const entry = own ? keepingAdditions(fresh, tableAt(document.value, ...config.hubPath), client) : fresh;

    this.contacts = await contactServices(deps);
    // Slow servers make this the step at which a user gives up, and nothing has been written yet.
    this.options.signal.throwIfAborted();
    return { agent, entry };
  }

  private async rulesOf({ reader, projects, matches }: Survey): Promise<RuleCarrier> {
    const { client } = this.config;
    const { services } = this.deps.store.current;
    const settings = await reader.settingsOf(client);
    const toolsOf = ({ id }: Service): string[] | undefined => {
      const contact = this.contacts.get(id);
      return wasReached(contact) ? contact.tools : undefined;
    };
    const carry = new RuleCarrier(matches, services, toolsOf);
    carry.userRules((await client.rules?.(settings)) ?? []);
    for (const project of projects.filter((folder) => asScope(folder, reader.machine))) {
      carry.projectRules(project, (await client.rules?.(settings, project)) ?? []);
    }
    return carry;
  }

  private async warnings({ reader }: Survey, after: ConfigDocument): Promise<string[]> {
    const { client, file } = this.config;
    const place = { name: CLIENT_ENTRY_NAME, inProjectFile: false };
    const standing = await client.standing?.(place, await reader.settingsOf(client, after.value));
    const others = reader.own.filter(({ name, document }) => name !== CLIENT_ENTRY_NAME || document.file !== file);
    return [
      ...(standing?.off
        ? [`${client.name}'s own settings switch "${CLIENT_ENTRY_NAME}" off. Switch it on there.`]
        : []),
      ...others.map(
        ({ name, document }) =>
          `"${name}" in ${document.file} leads to the hub too. Remove it, or every tool appears twice.`,
      ),
      ...reader.shelf.problems.map(
        (problem) => `${problem.file} could not be read, so nothing in it is carried over: ${problem.message}`,
      ),
    ];
  }

  private assertRoom({ value }: ConfigDocument): void {
    const { client, hubPath, reader, file } = this.config;
    if (!isJsonObject(valueAt(value, [client.wrapper]) ?? {})) {
      throw new ConfigError(`"${client.wrapper}" must hold servers by name. Fix it and connect again.`);
    }
    const occupant = valueAt(value, hubPath);
    if (occupant === undefined || asOwnEntry(occupant, reader.hub)) return;
    const message = `${file} already has a server named "${CLIENT_ENTRY_NAME}" that is not Patchbay.`;
    throw new HubError('conflict', `${message} Rename it there, then connect again.`);
  }

  private assertOutsideProjects(): void {
    const target = realFile(this.config.file);
    const workTree = asScope(workTreeOf(target), this.config.reader.machine);
    if (workTree === undefined) return;
    throw new HubError(
      'forbidden',
      `${target} is in the repository ${workTree}, where no token may go. Use the bridge (stdio).`,
    );
  }

  /** Adds to what the agent has: the user may have tightened its policy since the last time. */
  private store(agent: Agent, { block, ask }: RuleCarrier): void {
    this.deps.store.update(({ agents }) => {
      const stored = agents.find(({ id }) => id === agent.id) ?? structuredClone(agent);
      if (!agents.includes(stored)) agents.push(stored);
      stored.tokenHash = agent.tokenHash;
      stored.block = [...new Set([...stored.block, ...block])];
      stored.ask = [...new Set([...stored.ask, ...ask])];
    });
  }

  private async keep(steps: Step[]): Promise<void> {
    const agent = (await this.setUp)?.agent.id ?? '';
    await this.config.records.write({ file: this.config.file, agent, createdFile: this.createdFile }, steps);
  }

  /** After a failure. If an attempt did reach the file, the record and the agent have to stay. */
  private async rollBack(agentsBefore: Agent[]): Promise<void> {
    if (this.attempted === this.earlier) return;
    const { deps, config } = this;
    const setUp = await this.setUp;
    const document = await new Shelf().open(config.file, config.client.syntax);
    if (!setUp || JSON.stringify(valueAt(document?.value, config.hubPath)) === JSON.stringify(setUp.entry)) return;
    const isOurs = ({ id }: Agent): boolean => id === setUp.agent.id;
    deps.store.update((draft) => {
      draft.agents = [...draft.agents.filter((agent) => !isOurs(agent)), ...agentsBefore.filter(isOurs)];
    });
    await (config.record ? config.records.write(config.record, this.earlier) : config.records.remove());
  }
}
