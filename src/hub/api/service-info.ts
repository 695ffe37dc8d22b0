import { PATIENCE } from '../../gateway/discovery';
import type { Offering } from '../../gateway/offering';
import type { View } from '../../gateway/view';
import type { ServiceInfo } from '../../model/control/services';
import type { Standpoint } from '../../model/control/viewpoint';
import { estimateTokens, type Catalog } from '../../model/mcp';
import type { Service } from '../../model/service';
import { memoByObject } from '../../platform/memo';
import { maskConnection } from '../../registry/secrets';
import type { HubParts } from '../parts';
import { placeService } from './lookup';

export async function describeService(parts: HubParts, service: Service, from?: Standpoint): Promise<ServiceInfo> {
  const { view } = placeService(parts, service, from);
  const placement = view.outlook.placementOf(service);
  const [offering] = await view.offerings(PATIENCE.none, placement ? [placement] : []);
  return toInfo(parts, view, service, offering);
}

export async function describeServices(parts: HubParts, view: View, services: Service[]): Promise<ServiceInfo[]> {
  const offerings = new Map((await view.offerings(PATIENCE.none)).map((each) => [each.basis.service.id, each]));
  return services.map((service) => toInfo(parts, view, service, offerings.get(service.id)));
}

const tokensOfOffering = memoByObject((tools: Offering['tools']) => estimateTokens(tools.map(({ shown }) => shown)));
const tokensOfCatalog = memoByObject(({ tools }: Catalog) => estimateTokens(tools));

function toInfo(
  { gateway, pool }: HubParts,
  view: View,
  service: Service,
  offering: Offering | undefined,
): ServiceInfo {
  const catalog = offering?.basis.catalog ?? pool.lastCatalog(service.id);
  return {
    ...service,
    connection: maskConnection(service.connection),
    health: pool.health(service),
    inScope: view.outlook.placementOf(service) !== undefined,
    toolCount: catalog?.tools.length,
    contextTokens: offering ? tokensOfOffering(offering.tools) : catalog && tokensOfCatalog(catalog),
    changedTools: gateway.context.history.pending(service.id).length,
  };
}
